export const soundMajor: number;
export function isSound(manifest: string): boolean;
