import type { WhatIf } from "@/lib/replay/what-if";

export interface WhatIfAnswer extends WhatIf {
  /** The entry that makes the move. Null where nothing was moved. */
  yaml: string | null;
  /** The file that has the last entry of `queues`. Null where the config has none. */
  queuesIn: string | null;
}
