"""From a group to its label and its usual name, and back."""
