export type Weighting = 'classic' | 'sklearn';

interface Formula {
  idf(documents: number, df: number): number;
  /** What a document's weights are divided by. They come sorted, so that a sum never differs between runs. */
  divisor(sortedWeights: Float64Array, termsInDocument: number): number;
}

export const FORMULAS: Record<Weighting, Formula> = {
  classic: {
    idf: (documents, df) => Math.log10(documents / df),
    divisor: (_weights, termsInDocument) => termsInDocument,
  },
  sklearn: {
    idf: (documents, df) => Math.log((1 + documents) / (1 + df)) + 1,
    divisor: (weights) => Math.sqrt(weights.reduce((sum, weight) => sum + weight * weight, 0)),
  },
};

/** Weights this close differ only by rounding, as 2 × log(2) and log(4) may, and so are a tie. */
const TIE = 1e-12;

/** By term number: its idf, and its place in sorted order. */
export interface TermFacts {
  idf: Float64Array;
  order: Uint32Array;
}

/** A document's best terms in rank order, from its pairs of term number and count. */
export function topTerms(
  pairs: Uint32Array,
  { idf, order }: TermFacts,
  formula: Formula,
  most: number,
): { id: number; score: number }[] {
  const weights = new Float64Array(pairs.length / 2);
  let termsInDocument = 0;
  for (let i = 0; i < weights.length; i++) {
    termsInDocument += pairs[2 * i + 1]!;
    weights[i] = pairs[2 * i + 1]! * idf[pairs[2 * i]!]!;
  }
  const sorted = weights.toSorted();
  const divisor = formula.divisor(sorted, termsInDocument);
  const least = (sorted.at(-most) ?? 0) * (1 - TIE);

  const best: { id: number; score: number }[] = [];
  for (let i = 0; i < weights.length; i++)
    if (weights[i]! >= least) best.push({ id: pairs[2 * i]!, score: weights[i]! / divisor });
  best.sort((a, b) =>
    Math.abs(a.score - b.score) > TIE * a.score ? b.score - a.score : order[a.id]! - order[b.id]!,
  );
  return best.slice(0, most);
}
