export const sum = (values) => values.reduce((a, b) => a + b, 0);

/** The two formulas, straight from their definitions, over lists of words. */
export function reference(weighting, words, documents) {
  const count = (term) => words.filter((word) => word === term).length;
  const df = (term) => documents.filter((document) => document.includes(term)).length;
  const raw = (term) => count(term) * (Math.log((1 + documents.length) / (1 + df(term))) + 1);
  const terms = [...new Set(words)].sort();
  const norm = Math.sqrt(sum(terms.map((term) => raw(term) ** 2)));
  const classic = (term) => (count(term) / words.length) * Math.log10(documents.length / df(term));
  return terms
    .map((term) => ({ term, score: weighting === 'classic' ? classic(term) : raw(term) / norm }))
    .sort((a, b) => b.score - a.score);
}

export const rounded = (terms, digits = 12) =>
  terms.map(({ term, score }) => `${term} ${score.toFixed(digits)}`);
