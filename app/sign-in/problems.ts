/** Why a sign-in through the OpenID provider failed. The address holds only the key, so nobody can put words on the page. */
export const SIGN_IN_PROBLEMS = {
  provider: { title: "Thump cannot reach the sign-in provider", next: "Try again in a moment. Thump's log says why." },
  state: {
    title: "That sign-in was not started here, or is over",
    next: "Try again. If it keeps happening, open Thump at the address in THUMP_PUBLIC_URL, with cookies allowed.",
  },
  refused: { title: "The provider did not confirm the sign-in", next: "Try again. Thump's log says why." },
  "no-role": {
    title: "You have no role in this Thump",
    next: "Ask an admin to add one of your groups under access in the config. Thump's log lists the groups that it was given.",
  },
};

export type SignInProblem = keyof typeof SIGN_IN_PROBLEMS;
