"""From folders of meshes to a network's inputs."""
