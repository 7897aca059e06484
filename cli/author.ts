import { userInfo } from "node:os";

/** Whom a command acts for: the `--author` flag, or else whoever runs it. */
export const authorOf = ({ author }: { author?: string }): string => author ?? (process.env.USER || userInfo().username);
