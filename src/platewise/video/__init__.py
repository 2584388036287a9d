"""From files and live cameras to one event per vehicle: sources, motion gate, tracker and vote."""
