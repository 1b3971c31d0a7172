"""Any CNN on the torus: the paper's one change to a network (Appendix D).

A network's own code is left alone. While it runs, each torch function that looks past the border of
an image is answered by a version that wraps round, so functional calls are caught as well as layers.
"""

import threading
from collections.abc import Callable
from functools import partial
from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

from hurwitz.errors import InputError
from learning.nn import windows
from learning.nn.padding import KnownImages, as_image

_WINDOWS: dict[Callable[..., Any], Callable[..., Any]] = {
    functional.conv2d: windows.convolve,
    functional.conv_transpose2d: windows.convolve_transposed,
    functional.max_pool2d: windows.max_pool,
    functional.max_pool2d_with_indices: partial(windows.max_pool, return_indices=True),
    torch.max_pool2d: windows.max_pool,
    functional.avg_pool2d: windows.average_pool,
    functional.lp_pool2d: windows.power_pool,
    functional.unfold: windows.unfold,
    functional.interpolate: windows.interpolate,
}


def make_periodic[Network: nn.Module](model: Network) -> Network:
    """Make a network treat its images as tori, in place.

    Convolutions (transposed too), pools, the padding of images and interpolation wrap round. A layer of
    stride s turns N pixels into N/s, even if it had no padding, so a convolutional network commutes with
    cyclic shifts by its total stride whenever that divides N. `check_network` tests that it does.

    Args:
        model: Any module that takes images of shape (B, C, H, W), except a TorchScript one.

    Returns:
        The same module. Its weights and state-dict keys do not change.

    Examples:
        >>> layer = make_periodic(nn.Conv2d(1, 1, 3))
        >>> image = torch.rand(1, 1, 8, 8)
        >>> torch.allclose(layer(image.roll(3, -1)), layer(image).roll(3, -1), atol=1e-6)
        True
    """
    if any(isinstance(module, torch.jit.ScriptModule) for module in model.modules()):
        raise InputError("a TorchScript module cannot be made periodic; pass the network that it came from")
    for module in model.modules():
        for name in _forward_methods(module):
            method = getattr(module, name)
            if not _is_on_torus(method):
                setattr(module, name, partial(_on_torus, method))
        module.__dict__["_replicate_for_data_parallel"] = partial(_replicate, module)
    return model


def _forward_methods(module: nn.Module) -> list[str]:
    """The names of a module's entry points: `forward`, and others such as timm's `forward_features`."""
    names = [name for name in dir(type(module)) if name.startswith("forward")]
    # A container has only torch's placeholder for a forward, which could not be unpickled.
    own = [name for name in names if getattr(type(module), name) is not nn.Module.forward]
    return [name for name in own if callable(getattr(module, name))]


def _is_on_torus(method: Callable[..., Any]) -> bool:
    return isinstance(method, partial) and method.func is _on_torus


def _replicate(module: nn.Module) -> nn.Module:
    """DataParallel's copy for one device. It copies attributes, so our methods must be bound afresh."""
    replica = type(module)._replicate_for_data_parallel(module)
    for name in _forward_methods(module):
        method = getattr(module, name)
        if _is_on_torus(method) and getattr(method.args[0], "__self__", None) is module:
            setattr(replica, name, partial(_on_torus, MethodType(method.args[0].__func__, replica)))
    replica.__dict__["_replicate_for_data_parallel"] = partial(_replicate, replica)
    return replica


class _Torus(TorchFunctionMode):
    """Answers torch's calls during one pass through a network."""

    def __init__(self, images: KnownImages) -> None:
        super().__init__()
        self.images = images

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func in _WINDOWS:
            return self._slide(_WINDOWS[func], *args, **kwargs)
        if func is functional.pad:
            return self.images.pad(*args, **kwargs)
        return func(*args, **kwargs)

    def _slide(self, window: Callable[..., Any], input: Tensor, *args: Any, **kwargs: Any) -> Any:
        output = window(as_image(input), *args, **kwargs)
        if isinstance(output, Tensor):
            self.images.filtered.add(output.shape)
        return output


class _Thread(threading.local):
    on_torus = False


_thread = _Thread()


def _on_torus(method: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """Call a module's method. Only the outermost call enters the mode, which then holds for the rest."""
    if _thread.on_torus:
        return method(*args, **kwargs)
    given = {value.shape for value in (*args, *kwargs.values()) if isinstance(value, Tensor)}
    _thread.on_torus = True
    try:
        with _Torus(KnownImages(given)):
            return method(*args, **kwargs)
    finally:
        _thread.on_torus = False
