import { BROKEN } from "./broken";
import { HEALTHY } from "./healthy";

export const CASES = [...BROKEN, ...HEALTHY];
