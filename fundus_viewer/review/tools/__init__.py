"""What the mouse and the arrow keys do on the photo, a tool to a file. Points are in the photo's pixels."""
