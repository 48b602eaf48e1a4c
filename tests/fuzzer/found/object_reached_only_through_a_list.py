class Node:

    def __init__(self, number, array, items, link=None):
        self.number, self.array, self.items = (number, array, items)
        self.link = self if link is None else link

    def bump(self, by):
        self.number = (self.number + by) % 97
        self.array += 1
        return self.link

    @property
    def last(self):
        return self.items[-1]

def f(s, t, a, b, u, v, p, q, d, e, rows, arrays, nodes):

    def inner():
        nonlocal s, t, a, b, u, v, p, q, d, e, rows, arrays, nodes
        (q if b is arrays[-1] else q).array += np.where(p.array % 2, a, 5)
        q = nodes[-(s % 2)]
        return q.link.array
    for i0, a in enumerate(arrays[-3:]):
        p.link.link.array += arrays[0]
    u = sorted((v + v)[-6:])
    if q.bump(s).bump(q.last) is (p if len(v) < p.number else Node(p.number, b, v)):
        a[b % 2 == 0] = 1
        inner()
    else:
        inner()
    return (s, t, a, b, u, v, p, q, d, e, rows, arrays, nodes)

def inputs(call):
    s = 2 + call
    t = 3 + call
    a = draw(5 + call, 5, 'int64')
    b = draw(2 + call, 5, 'int64')
    u = [5 + call]
    v = [6 + call]
    p = Node(4 + call, draw(5 + call, 5, 'int64'), [4 + call, 3 + call, 2 + call, 6 + call, 7 + call, 3 + call], Node(0, np.arange(5), [1]))
    q = Node(1 + call, b, [2 + call, 0 + call], Node(0, np.arange(5), [1]))
    d = dict(n=5 + call, array=draw(3 + call, 5, 'int64'), items=[6 + call])
    e = dict(n=1 + call, array=draw(2 + call, 5, 'int64'), items=[3 + call, 3 + call, 1 + call, 0 + call, 4 + call, 6 + call])
    rows = [[6 + call, 6 + call], [0 + call, 7 + call]]
    arrays = [a, draw(1 + call, 5, 'int64'), draw(6 + call, 5, 'int64'), draw(5 + call, 5, 'int64'), draw(7 + call, 5, 'int64'), draw(3 + call, 5, 'int64')]
    nodes = [Node(3 + call, draw(7 + call, 5, 'int64'), [4 + call], Node(0, np.arange(5), [1]))]
    return locals()
