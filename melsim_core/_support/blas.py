"""A decorator for functions that multiply many small matrices.

BLAS's threads would only wait for each other there. On a busy computer, that takes several times
as long as one thread does.
"""

import numpy  # noqa: F401  # its BLAS must be loaded before it can be found
from threadpoolctl import threadpool_limits

with_one_blas_thread = threadpool_limits.wrap(limits=1, user_api="blas")
