"""What the recipes of the readers with attention decoders share."""
