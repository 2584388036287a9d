"""The recipe of the MORN and ASTER reader."""
