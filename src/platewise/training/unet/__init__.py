"""Training the U-Net of PlateSegFL."""
