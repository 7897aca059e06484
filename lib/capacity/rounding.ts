/** Rounds away floating-point error: 100 a second at 0.07 s each is exactly 7 workers. */
export const tidy = (value: number): number => Number(value.toPrecision(12));

export const roundUp = (value: number): number => Math.ceil(tidy(value));

export const exceeds = (value: number, other: number): boolean => tidy(value) > tidy(other);
