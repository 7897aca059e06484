import * as z from "zod";
import { analyse } from "@/app/api/analysis-thread";
import { guarded, readQuery } from "@/app/api/guard";
import { moment } from "@/app/api/parameters";
import { refusingBadSpans } from "@/app/api/v1/export/refusing";

const query = z.object({ team: z.string().optional(), to: moment.default(() => Date.now()) });

export const GET = guarded(({ request }) => refusingBadSpans(() => analyse("report", readQuery(request, query))));
