import { guarded } from "@/app/api/guard";
import { store } from "@/app/api/store";
import { readFacets } from "@/lib/store/views/counts";

export const GET = guarded(async () => readFacets(await store()));
