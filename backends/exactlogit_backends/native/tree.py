"""The depth-first search below one node."""

from typing import NamedTuple

import numpy as np

from exactlogit.numerics import *
from exactlogit.numerics import (
    Design,
    Question,
    Workspace,
    entry_kernel,
    kernel,
    minimise,
    place,
    expand,
)
from exactlogit.numerics import BETA, LOWER, UPPER, GRADIENT
from exactlogit.plugin import Bools, Floats, Ints
from exactlogit_backends.native.blocks import *
from exactlogit_backends.native.node import *
from exactlogit_backends.native.propagation import INFEASIBLE, propagate
from exactlogit_backends.native.tableau import *

UNION, BASE = 0, 1
BOTTOM, TOP, NODES, TIE_NODES = range(4)
CUTOFF, TIE_FLOOR, MOST_WIDTH, WANTED = range(4)
PAUSED, EMPTY, FULL, LEAF, PRUNED, BRANCHED = range(6)


class Stack(NamedTuple):
    labels: Labels
    loss_bound: Floats
    paid: Floats
    model: Ints
    counts: Ints


class Scratch(NamedTuple):
    wanted: Bools
    kept: Bools
    values: Floats


@entry_kernel
def explore(design, work, space, stack, tableaus, slots, chooser, scratch, goal, budget):
    counts = stack.counts
    for _ in range(budget):
        level = counts[TOP]
        if level < counts[BOTTOM]:
            return EMPTY
        if level + 1 == len(stack.labels):
            return FULL
        counts[NODES] += 1
        labels = stack.labels[level]
        outcome = PRUNED
        tune = chooser.tune
        union_done = False
        while True:
            picks = propagate(space, labels, slots)
            if picks == INFEASIBLE:
                break
            n_slots = count_slots(labels, slots)
            width = least_total(labels, space.width, n_slots, slots)
            paid = least_total(labels, space.cost, n_slots, slots)
            cheapest = slots.least[FREE]
            stack.paid[level] = paid
            cutoff = goal[CUTOFF] - paid
            if stack.loss_bound[level] > cutoff:
                break
            if stack.loss_bound[level] + paid >= goal[TIE_FLOOR]:
                counts[TIE_NODES] += 1
                if width > goal[MOST_WIDTH]:
                    break
            banned = False
            for variable, label in enumerate(labels):
                if label == FREE and stack.loss_bound[level] + space.cost[variable] > cutoff:
                    labels[variable], banned = BANNED, True
            if banned:
                continue
            is_open = slots.size[FREE] > 0
            divisible = False
            for slot in range(1, n_slots + 1):
                divisible |= slots.size[slot] > 1
            which = UNION if is_open and not union_done else BASE
            leaf = not is_open and not divisible
            bounding = which == UNION or not is_open
            target = cutoff - cheapest if which == UNION else cutoff
            bound = assess(
                design,
                work,
                space,
                stack,
                tableaus,
                slots,
                scratch,
                level,
                which,
                target,
                bounding,
                leaf,
                tune,
            )
            if bounding:
                stack.loss_bound[level] = max(stack.loss_bound[level], bound)
            if which == UNION:
                union_done = True
                if bound > target or bound + paid >= goal[TIE_FLOOR]:
                    continue
                bound = assess(
                    design,
                    work,
                    space,
                    stack,
                    tableaus,
                    slots,
                    scratch,
                    level,
                    np.int64(BASE),
                    cutoff,
                    np.bool_(False),
                    leaf,
                    tune,
                )
            elif not is_open and bound > cutoff:
                break
            if leaf:
                outcome = LEAF
                break
            if not is_open:
                stack.model[level, UNION] = stack.model[level, BASE]
            union, base = stack.model[level, UNION], stack.model[level, BASE]
            slack = tableaus.lines[base, TOTALS, LOSS] - cutoff
            for variable in range(len(labels)):
                chooser.block[variable] = False
            union_loss = tableaus.lines[union, TOTALS, LOSS] if union != NO_MODEL else 0.0
            if divisible and (not is_open or slack < tune[7] * (cutoff - union_loss)):
                slot = choose_part_of_slot(
                    space, labels, slots, n_slots, tableaus, base, cutoff, chooser
                )
            else:
                slot = n_slots + 1
                if cheapest > 0:
                    picks = min(picks, tune[14] * (cutoff - union_loss) / cheapest)
                picks = max(np.floor(picks + 1e-6), 1.0)
                share = (tune[8] if picks > 1 else tune[9]) * slack / picks ** tune[10] + tune[
                    15
                ] * cheapest
                choose_free_block(
                    space,
                    labels,
                    tableaus,
                    union,
                    base,
                    share,
                    target + tune[11] * (target - union_loss),
                    chooser,
                )
            child = stack.labels[level + 1]
            for variable in range(len(labels)):
                child[variable] = labels[variable]
                if chooser.block[variable]:
                    labels[variable] = BANNED
            open_slot(child, chooser.block, slot)
            stack.loss_bound[level + 1], stack.paid[level + 1] = stack.loss_bound[level], paid
            stack.model[level + 1, UNION], stack.model[level + 1, BASE] = union, base
            outcome = BRANCHED
            break
        counts[TOP] += 1 if outcome == BRANCHED else -1
        if outcome == LEAF:
            return LEAF
        if work.halt[0] or (goal[WANTED] > 0 and counts[TOP] > counts[BOTTOM]):
            break
    return PAUSED


@kernel
def assess(
    design, work, space, stack, tableaus, slots, scratch, level, which, cutoff, bounding, leaf, tune
):
    labels, values, wanted, kept = stack.labels[level], scratch.values, scratch.wanted, scratch.kept
    source, own = stack.model[level, which], 2 + 2 * level + which
    size = flag_columns(space, labels, FREE + which, wanted)
    flag_columns(space, labels, np.int64(FREE), kept)
    if which == UNION and size >= len(design.weight):
        stack.model[level, which] = NO_MODEL
        return 0.0
    for column, variable in enumerate(space.owner):
        certain = variable < 0 or (labels[variable] > FREE and slots.size[labels[variable]] == 1)
        values[BETA, column] = 0.0
        values[LOWER, column] = space.lower[column] if certain else min(space.lower[column], 0.0)
        values[UPPER, column] = space.upper[column] if certain else max(space.upper[column], 0.0)
    trial = np.int64(DROP_TRIAL)
    hopeful = bounding
    if source != NO_MODEL:
        follow(tableaus, source, trial, wanted)
        lines = tableaus.lines[trial]
        estimate, drift = lines[TOTALS, LOSS], lines[TOTALS, DRIFT]
        if bounding:
            trusted = estimate + tune[12] * drift < cutoff - 1e-3
        else:
            trusted = tune[13] * drift < abs(estimate - cutoff)
        if not leaf and (trusted or (drift == 0 and not bounding)):
            if lines[TOTALS, SWEEPS] > 0:
                commit(tableaus, source, trial, own, kept)
                stack.model[level, which] = own
            return 0.0
        for j in range(size_of(tableaus, trial)):
            if lines[SIDE, j] == INSIDE:
                values[BETA, tableaus.column[trial, j]] = lines[VECTOR, j]
    roughness = 0.0 if leaf or (bounding and source == NO_MODEL) else tune[16]
    loss, bound = minimise(
        design,
        work,
        wanted,
        values,
        Question(1e-8 if roughness > 0 or leaf else 1e-3, cutoff, roughness, bounding),
    )
    if leaf or (bounding and bound > cutoff):
        return bound
    loss = place(design, work, kept, values)
    expand(design, work, np.float64(0.0), tune[17])
    size = work.chosen.counts[0]
    matrix, lines = tableaus.matrix[own], tableaus.lines[own]
    damping = 1e-7 * work.gram[0, 0] + 1e-10
    beta = work.by_column[BETA]
    for j in range(size):
        for k in range(j, size):
            matrix[j, k] = matrix[k, j] = work.gram[j, k]
        matrix[j, j] += damping
    for j in range(size):
        pull = 0.0
        for k in range(size):
            pull += matrix[j, k] * beta[k]
        gradient = work.by_column[GRADIENT, j]
        loss += beta[j] * (gradient + 0.5 * pull)
        lines[VECTOR, j], lines[DIAGONAL, j], lines[SIDE, j] = (
            gradient + pull,
            matrix[j, j],
            OUTSIDE,
        )
        tableaus.column[own, j] = work.chosen.index[j]
    lines[TOTALS, LOSS], lines[TOTALS, SIZE] = loss, size
    follow(tableaus, own, trial, wanted)
    commit(tableaus, own, trial, own, kept)
    lines[TOTALS, DRIFT] = 0.0
    stack.model[level, which] = own
    return bound
