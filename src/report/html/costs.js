// The times of the whole profile, or of one thread. What is not known is NaN.
"use strict";

class Costs {
  /** @type {{self: Float64Array, total: Float64Array} | null} */
  #places = null;
  /** @type {{self: Float64Array, total: Float64Array} | null} */
  #nodeSamples = null;

  /**
   * @param {Profile} profile
   * @param {number} group NONE for all.
   */
  constructor(profile, group) {
    const { data } = profile;
    this.profile = profile;
    this.group = group;
    this.whole = data.total ?? NaN;
    this.sampleCount = data.samples ?? NaN;
    this.self = amounts(data.functions.self);
    this.total = amounts(data.functions.total);
    this.samples = amounts(data.functions.samples);
    this.arcTime = amounts(data.arcs.time);
    this.nodeSelf = amounts(data.nodes.self);
    if (group !== NONE) this.#narrowSelf();
    this.nodeTotal = profile.nodes.addUp(this.nodeSelf);
    if (group !== NONE) this.#narrowTotals();
  }

  /**
   * The sums of a column of the group's leaves.
   * @param {Amounts} column
   * @param {number[]} keys By leaf.
   * @param {number} keyCount
   */
  #sumLeaves(column, keys, keyCount) {
    const { group } = this.profile.data.leaves;
    const sums = new Float64Array(keyCount);
    for (let leaf = 0; leaf < group.length; leaf++) {
      if (this.group === NONE || group[leaf] === this.group)
        sums[keys[leaf]] += column[leaf] ?? NaN;
    }
    return sums;
  }

  #narrowSelf() {
    const { data, nodes, rowCount } = this.profile;
    const { owner, time, samples } = data.leaves;
    const rows = data.isMeasured ? owner.map((node) => nodes.item[node]) : owner;
    const self = this.#sumLeaves(time, rows, rowCount);
    // Without stacks, a function's time is shared among its paths alike in every group.
    const kept = self.map((part, row) => (part ? part / this.self[row] : 0));
    this.nodeSelf = data.isMeasured
      ? this.#sumLeaves(time, owner, nodes.item.length)
      : this.nodeSelf.map((whole, node) => whole * kept[nodes.item[node]]);
    this.self = self;
    this.samples = this.#sumLeaves(samples, rows, rowCount);
    this.whole = self.reduce((sum, part) => sum + part, 0);
    if (data.samples !== null) this.sampleCount = this.samples.reduce((sum, n) => sum + n, 0);
  }

  #narrowTotals() {
    const { data, nodes, rowCount } = this.profile;
    const { caller, callee } = data.arcs;
    const arcByEnds = new Map(caller.map((from, arc) => [from * rowCount + callee[arc], arc]));
    const arcs = nodes.parent.map((parent, node) =>
      parent === NONE
        ? NONE
        : (arcByEnds.get(nodes.item[parent] * rowCount + nodes.item[node]) ?? NONE),
    );
    const totals = nodes.totalsByKey(nodes.item, rowCount, this.nodeTotal);
    const arcTimes = nodes.totalsByKey(arcs, caller.length, this.nodeTotal);
    this.total = this.total.map((all, row) => (Number.isNaN(all) ? NaN : totals[row]));
    this.arcTime = this.arcTime.map((all, arc) => (Number.isNaN(all) ? NaN : arcTimes[arc]));
  }

  /** Samples by node, if stacks were measured. */
  get nodeSamples() {
    if (this.#nodeSamples) return this.#nodeSamples;
    const { data, nodes } = this.profile;
    const self = this.#sumLeaves(data.leaves.samples, data.leaves.owner, nodes.item.length);
    return (this.#nodeSamples = { self, total: nodes.addUp(self) });
  }

  /** Time by place. A line's total, which includes its calls, is known only from stacks. */
  get places() {
    if (this.#places) return this.#places;
    const { data, sites } = this.profile;
    const { site, time } = data.leaves;
    const count = data.places.line.length;
    const places = data.isMeasured ? site.map((at) => sites.item[at]) : site;
    const self = this.#sumLeaves(time, places, count);
    this.#places = { self, total: self };
    if (data.isMeasured) {
      const siteTotal = sites.addUp(this.#sumLeaves(time, site, sites.item.length));
      this.#places.total = sites.totalsByKey(sites.item, count, siteTotal);
    }
    return this.#places;
  }

  /** @param {number} time */
  formatShare(time) {
    return formatShare(time / this.whole);
  }

  /**
   * As "12.5% (40 ms)".
   * @param {number} time
   */
  describe(time) {
    return [bold(this.formatShare(time)), ` (${this.profile.formatTime(time)})`];
  }

  /**
   * Half of Agresti and Coull's 95% interval for the share that `samples` make up, as
   * `summary_margin` has it.
   * @param {number} samples
   */
  margin(samples) {
    const z = 1.96;
    if (!(samples > 0)) return NaN;
    const count = this.sampleCount + z * z;
    const share = (samples + (z * z) / 2) / count;
    return z * Math.sqrt((share * (1 - share)) / count);
  }
}
