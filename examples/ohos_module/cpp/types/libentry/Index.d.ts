/** Counts words. Any thread may add to it. */
@Sendable
export declare class Tally {
  constructor();
  /** Gives the number of words in the text. */
  add(text: string): number;
  addLater(text: string): Promise<number>;
  count(word: string): number;
}

export const language: () => string;
