/** Apart from the schema in `access.ts`, which would bring its validator to every page. */

/** Each may do all that those before it may. */
export const USER_ROLES = ["viewer", "responder", "admin"] as const;
export type UserRole = (typeof USER_ROLES)[number];

/** In `teams`: every team, and what belongs to none. */
export const ALL_TEAMS = "*";
