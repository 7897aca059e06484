import * as z from "zod";
import { guarded, readQuery } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { refusingBadSpans } from "@/app/api/v1/export/refusing";
import { surveyOf } from "./survey";

const query = z.object({ team: z.string().optional() });

export const GET = guarded(({ request }) => refusingBadSpans(async () => surveyOf(await store(), readQuery(request, query).team)));
