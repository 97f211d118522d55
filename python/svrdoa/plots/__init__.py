"""The pictures that the command saves, and the colours that the windows share with them."""
