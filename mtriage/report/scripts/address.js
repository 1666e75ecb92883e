// The address holds the filter, the overlay and the chosen mark.

const SINGLE = /** @type {const} */ (["query", "from", "to", "id", "mark"]);

/** @param {string} hash @returns {Place} */
export function placeIn(hash) {
  const given = new URLSearchParams(hash.slice(1));
  const [query, from, to, id, mark] = SINGLE.map((name) => given.get(name) ?? "");
  return { query, from, to, id, mark, facets: given.getAll("facet") };
}

/** @param {Place} place */
export function hashOf(place) {
  const pairs = [...SINGLE.map((name) => [name, place[name]]), ...place.facets.map((facet) => ["facet", facet])];
  return `#${String(new URLSearchParams(pairs.filter(([, value]) => value))) || "all"}`;
}
