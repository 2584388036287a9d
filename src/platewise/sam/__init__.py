"""Running SamLP, the plate detector that adapts Segment Anything."""
