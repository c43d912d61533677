"""`python -m farfield_dask` is the same as `farfield-dask`."""

from .command import main

raise SystemExit(main())
