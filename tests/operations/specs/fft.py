from hypothesis import strategies as st

from operations.spec import Spec, each
from operations.strategies import ALL, REAL, arrays, axes_of, axis_of, integers, one_of

signals = arrays(ALL, rank=(1, 3))
images = arrays(REAL, rank=(2, 3))

SPECS = [
    Spec("np.fft.{f}(a)", f=each("fft ifft irfft hfft"), a=signals),
    Spec(
        "np.fft.{f}(a, n, axis, norm)",
        f=each("fft rfft irfft ihfft"),
        a=signals,
        n=st.none() | integers(-1, 9),
        axis=axis_of,
        norm=one_of(None, "ortho", "forward"),
    ),
    Spec("np.fft.{f}(a)", f=each("fft2 ifft2 rfft2 irfft2 fftn ifftn rfftn irfftn"), a=images),
    Spec("np.fft.{f}(a, axes={axes})", f=each("fftn rfftn irfftn"), a=images, axes=axes_of).refusing(
        "returns an argument"
    ),
    Spec(
        "np.fft.{f}(a, (m, n), {axes})",
        f=each("fft2 rfft2 irfft2"),
        a=images,
        m=one_of(6, -1, 1, 3, 0),
        n=one_of(4, -1, 7, 1),
        axes=one_of((-1, 0), (0, 1), (1, 1)),
    ),
]
