"""One module per label format, each with `recognises(files)` and `read(files)`. `loading.FORMATS` lists them."""
