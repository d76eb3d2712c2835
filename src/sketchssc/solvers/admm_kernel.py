"""The passes of ADMM for a block of points, in the coordinates of a thin SVD, X = V S W'.

With C the coefficients, U the scaled multiplier and A = C - U, the least-squares step is
Z = A + V w, where w = damping * (v_i - V'A) has only `rank` entries. Hence Z + U = C + V w, and
a coefficient that is zero stays zero while |v_j . w| is under the threshold 1 / rho. So each pass
visits only the live atoms: those not zero, or able to reach the threshold while w stays in an
ellipsoid. The iterates are those of the dense iteration.

Atoms are kept in panels (see `simd`), permuted so that the live ones come first. The rows of
`state` hold, for each slot, C, U, the atom's norm and a scratch value.
"""

import numpy as np

from sketchssc.compiled import kernel
from sketchssc.simd import (
    LANES,
    absolute,
    at_least,
    largest,
    load,
    maximum,
    minimum,
    splat,
    store,
    total,
)

UNROLL = 4  # The rank must be padded to a multiple of this.
_COEF, _DUAL, _NORM, _SCRATCH = range(4)
_CHECK_EVERY = 50
_WIDTH = np.uintp(LANES)  # numba checks signed indices for being negative.
_RECORDED_PASSES, _RECORDED_ENTRIES = 80, 4096


@kernel
def _correlate(panels: np.ndarray, w: np.ndarray, state: np.ndarray, count: int) -> None:
    """Write v_j . w to the scratch row, for the first `count` panels."""
    rank, slots = len(w), state.shape[1]
    for panel in range(count):
        even = odd = splat(w, 0)
        for k in range(0, rank, UNROLL):
            at = (panel * rank + k) * LANES
            even += load(panels, at) * splat(w, w[np.uintp(k)])
            odd += load(panels, at + LANES) * splat(w, w[np.uintp(k + 1)])
            even += load(panels, at + 2 * LANES) * splat(w, w[np.uintp(k + 2)])
            odd += load(panels, at + 3 * LANES) * splat(w, w[np.uintp(k + 3)])
        store(state, _SCRATCH * slots + panel * LANES, even + odd)


@kernel
def _shrink(state: np.ndarray, count: int, threshold: float) -> float:
    """Split C + V w into the new C and U. Returns the largest change in U, which is |Z - C|."""
    slots = state.shape[1]
    high, low, change = splat(state, threshold), splat(state, -threshold), splat(state, 0)
    for at in range(0, count * LANES, LANES):
        both = load(state, at) + load(state, _SCRATCH * slots + at)
        dual = minimum(maximum(both, low), high)
        change = maximum(change, absolute(dual - load(state, _DUAL * slots + at)))
        store(state, at, both - dual)
        store(state, _DUAL * slots + at, dual)
    return largest(change)


@kernel
def _combine(panels: np.ndarray, state: np.ndarray, count: int, out: np.ndarray) -> None:
    """out = V'C."""
    rank = len(out)
    for k in range(0, rank, UNROLL):
        a = b = c = d = splat(out, 0)
        for panel in range(count):
            coef, at = load(state, panel * LANES), (panel * rank + k) * LANES
            a += load(panels, at) * coef
            b += load(panels, at + LANES) * coef
            c += load(panels, at + 2 * LANES) * coef
            d += load(panels, at + 3 * LANES) * coef
        out[np.uintp(k)], out[np.uintp(k + 1)] = total(a), total(b)
        out[np.uintp(k + 2)], out[np.uintp(k + 3)] = total(c), total(d)


@kernel
def _screen(
    panels: np.ndarray,
    state: np.ndarray,
    atoms: np.ndarray,
    count: int,
    w: np.ndarray,
    radius: float,
    threshold: float,
) -> int:
    """Move to the front the atoms that are live within `radius` of w. Returns their panels."""
    slots = state.shape[1]
    _correlate(panels, w, state, len(panels))
    high, end = splat(w, threshold), 0
    for at in range(0, slots, LANES):
        correlation = load(state, _SCRATCH * slots + at)
        if at >= count * LANES:
            store(state, _DUAL * slots + at, correlation)
        reach = absolute(correlation) + splat(w, radius) * load(state, _NORM * slots + at)
        reach += absolute(load(state, at)) * splat(w, 1e30)
        store(state, _SCRATCH * slots + at, reach - high)
        if at_least(reach, high):
            end = at + LANES
    excess = state[_SCRATCH]
    front, back = 0, end - 1
    while True:
        while front <= back and excess[np.uintp(front)] >= 0:
            front += 1
        while front <= back and excess[np.uintp(back)] < 0:
            back -= 1
        if front > back:
            return (front + LANES - 1) // LANES
        i, j = np.uintp(front), np.uintp(back)
        atoms[i], atoms[j] = atoms[j], atoms[i]
        for row in range(4):
            state[row, i], state[row, j] = state[row, j], state[row, i]
        p, q, i, j = i // _WIDTH, j // _WIDTH, i % _WIDTH, j % _WIDTH
        for k in range(len(w)):
            panels[p, k, i], panels[q, k, j] = panels[q, k, j], panels[p, k, i]


@kernel
def _place(
    panels: np.ndarray, atoms: np.ndarray, point: int, row: np.ndarray, scale: float
) -> None:
    """Take a point out of the dictionary (scale 0), or put it back (scale 1)."""
    slot = 0
    while atoms[slot] != point:
        slot += 1
    for k in range(len(row)):
        panels[slot // LANES, k, slot % LANES] = scale * row[k]


@kernel
def _lower_bound(
    panels: np.ndarray,
    state: np.ndarray,
    w: np.ndarray,
    target: np.ndarray,
    squares: np.ndarray,
    ones: np.ndarray,
    lift: float,
    lam: float,
) -> float:
    """The best dual objective among the feasible multiples of w."""
    _correlate(panels, w, state, len(panels))
    peak = splat(w, 0)
    for at in range(_SCRATCH * state.shape[1], state.size, LANES):
        peak = maximum(peak, absolute(load(state, at)))
    gain = curvature = along = 0.0
    for k in range(len(w)):
        gain += target[k] * np.float64(w[k])
        curvature += np.float64(w[k]) ** 2 / squares[k]
        along += lift * ones[k] * w[k] / squares[k]
    if gain <= 0:
        return 0.0
    curvature = max(curvature - along**2, 0.0) / lam
    scale = min(1 / largest(peak), gain / curvature)
    return scale * gain - scale**2 * curvature / 2


@kernel
def _is_within(
    tol: float,
    bound: float,
    coef: np.ndarray,
    fitted: np.ndarray,
    target: np.ndarray,
    squares: np.ndarray,
    lam: float,
    affine: bool,
) -> bool:
    """Whether the relative duality gap (and for problem (1), the relative misfit) is under tol."""
    norm = mass = loss = size = misfit = 0.0
    for value in coef:
        norm += abs(value)
        mass += value
    if not affine:
        mass = 1.0
    for k in range(len(target)):
        loss += squares[k] * (target[k] - fitted[k] / mass) ** 2
        size += squares[k] * target[k] ** 2
        misfit += (target[k] - fitted[k] / mass) ** 2
    norm /= abs(mass)
    if lam == np.inf:
        # A misfit lowers the 1-norm by about its size in V's coordinates, times the dual's.
        fits = loss <= tol**2 * min(size, 1.0) and misfit <= (tol * norm / 100) ** 2
        return fits and abs(norm - bound) <= tol * norm
    objective = norm + lam * loss / 2
    return objective - bound <= tol * objective


@kernel
def _square(vector: np.ndarray) -> float:
    square = 1e-60
    for value in vector:
        square += value * value
    return square


@kernel
def _record(
    state: np.ndarray,
    atoms: np.ndarray,
    count: int,
    columns: np.ndarray,
    values: np.ndarray,
    at: int,
) -> int:
    """Write the non-zero coefficients out from position `at`. Returns their number."""
    end = np.uintp(at)
    for slot in range(count * LANES):
        columns[end], values[end] = atoms[slot], state[_COEF, slot]
        end += np.uintp(state[_COEF, slot] != 0)
    return int(np.int64(end)) - at


@kernel
def iterate(
    rows: np.ndarray,
    panels: np.ndarray,
    norms: np.ndarray,
    metric: np.ndarray,
    squares: np.ndarray,
    ones: np.ndarray,
    lift: float,
    points: np.ndarray,
    lams: np.ndarray,
    first_rho: float,
    as_2013: bool,
    tol: float,
    passes: int,
) -> tuple[np.ndarray, ...]:
    """Run ADMM for each of `points`, permuting `panels`.

    `rows` is V, `panels` its layout, and `squares` is S^2. Moves of w are measured with the
    weights `metric`, and `norms` holds each atom's dual norm. For an affine problem X has a last
    feature equal to `lift`, and `ones` is V'1.

    The 2013 rule stops all points together, at a pass that is known only when all have run. So
    the coefficients are also recorded at each late pass at which they may yet have to stop.

    Returns the number of coefficients for each point and late pass (-1 if room ran out), their
    columns and values, a lower bound on each optimum, and the passes after which some point had
    not met the stopping rule.
    """
    rank, slots, real = rows.shape[1], len(norms), rows.dtype.type
    atoms, state, widest = np.empty(slots, np.int64), np.zeros((4, slots), rows.dtype), real(0)
    for slot in range(slots):
        atoms[slot], state[_NORM, slot], widest = slot, norms[slot], max(widest, norms[slot])
    late, spare = min(passes, _RECORDED_PASSES) if as_2013 else 1, len(points) * _RECORDED_ENTRIES
    sizes, bounds = np.zeros((len(points), late), np.int64), np.zeros(len(points))
    room = spare + (len(points) + 1) * slots
    columns, values = np.empty(room, np.int32), np.empty(room, rows.dtype)
    unsettled, filled = np.zeros(passes, np.bool_), np.int64(0)
    work = np.zeros((8, rank), rows.dtype)
    w, last, centre, fitted = work[0], work[1], work[2], work[3]
    summed, duals, damping, pull = work[4], work[5], work[6], work[7]

    for index in range(len(points)):
        target, lam, rho = rows[points[index]], lams[index], first_rho
        _place(panels, atoms, points[index], target, 0.0)
        state[:_NORM] = 0
        work[:] = 0
        count, radius, expiry, offset, retune = len(panels), np.inf, 2, real(0), 0
        for done in range(passes):
            if done == retune:
                if done:
                    # Give the coefficients and the multiplier equal weight.
                    ratio = min(max((_square(state[_COEF]) / _square(w)) ** 0.25, 0.1), 10.0)
                    rho /= ratio
                    for k in range(rank):
                        duals[k] *= ratio
                    radius, expiry = 0.0, done
                retune = passes if as_2013 else 2 * done + _CHECK_EVERY
                for k in range(rank):
                    damping[k] = squares[k] / (squares[k] + rho / lam)
                    pull[k] = lift**2 * ones[k] / (squares[k] + rho / lam) if as_2013 else 0

            step = drift = diagonal = real(0)
            for k in range(rank):
                last[k] = w[k]
                w[k] = damping[k] * (target[k] - fitted[k] + duals[k]) - offset * pull[k]
                step += metric[k] * (w[k] - last[k]) ** 2
                drift += metric[k] * (w[k] - centre[k]) ** 2
                diagonal += target[k] * w[k]
            # The 2013 stopping rule looks at every atom, if the others could decide it.
            watch_all = as_2013 and not unsettled[done] and step * widest**2 > tol**2
            if watch_all or drift > radius**2 or done >= expiry:
                horizon = min(1.5 + done / 8, 64)
                radius, expiry = horizon * np.sqrt(step), done + int(3 * horizon)
                count = _screen(panels, state, atoms, count, last, radius, 1 / rho)
                for k in range(rank):
                    centre[k] = last[k]
                if watch_all:
                    count, expiry = len(panels), done
            _correlate(panels, w, state, count)
            error = _shrink(state, count, 1 / rho)

            # Zeroing diag(Z) here is what moves the 2013 iteration's fixed point off the optimum.
            if not as_2013:
                diagonal = real(0)
            mass = real(-1)
            for k in range(rank):
                summed[k] = fitted[k] + (w[k] - diagonal * target[k])
                mass += ones[k] * (summed[k] - duals[k])
            _combine(panels, state, count, fitted)
            for k in range(rank):
                duals[k] = summed[k] - fitted[k]

            if as_2013:
                if lift:
                    offset += mass
                    error = max(error, abs(mass))
                unsettled[done] |= error > tol
                if passes - late <= done < passes - 1 and not unsettled[done]:
                    size = (
                        _record(state, atoms, count, columns, values, filled)
                        if filled < spare
                        else -1
                    )
                    sizes[index, done - passes] = size
                    filled += max(size, 0)
                continue
            if done % _CHECK_EVERY == 0:
                bound = _lower_bound(panels, state, w, target, squares, ones, lift, lam)
                bounds[index] = max(bounds[index], bound)
                coef = state[_COEF, : count * LANES]
                if _is_within(tol, bounds[index], coef, fitted, target, squares, lam, lift > 0):
                    break
            unsettled[done] = True

        bound = _lower_bound(panels, state, w, target, squares, ones, lift, lam)
        bounds[index] = max(bounds[index], bound)
        _place(panels, atoms, points[index], target, 1.0)
        sizes[index, -1] = _record(state, atoms, count, columns, values, filled)
        filled += sizes[index, -1]
    return sizes, columns[:filled], values[:filled], bounds, unsettled
