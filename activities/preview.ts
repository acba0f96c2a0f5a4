/** What a run would do. Making it writes nothing. */
export interface Preview {
  /** Where they are known beforehand. */
  units?: { total: number; done: number };
  /** One line for each input, or whatever else makes up the work. */
  work: string[];
  /** Estimates: what the tables will grow by, the most disk that the run takes, and its requests. */
  tableBytes?: number;
  peakBytes?: number;
  requests?: number;
  hours?: number;
}

/** Staged rows, and a partition's old and new file, are on disk beside the tables for a while. */
export const withPeak = (tableBytes: number): Pick<Preview, 'tableBytes' | 'peakBytes'> => ({
  tableBytes: Math.round(tableBytes),
  peakBytes: Math.round(3 * tableBytes),
});
