def f(a, b, c):
    n = len(a)
    s = 0
    np.add.at(c, np.where(b, np.arange(n), max(a[n // 2], s)).astype(int), a)

def inputs(call):
    n = 3 + call
    a = draw(0, n, 'float64')
    b = draw(0, n, 'float64')
    c = draw(0, n, 'float64')
    return locals()
