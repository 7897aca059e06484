/** What people send to report a change, whether through the API or the command. */
import * as z from "zod";
import { httpUrl } from "@/lib/config/values";

const words = (most: number) => z.string("is needed").trim().min(1, "is needed").max(most, `is longer than ${most} characters`);

/** A variable that CI left empty counts as left out. */
const optional = <Value>(schema: z.ZodType<Value, string>) =>
  z.preprocess((value) => (value === "" || value === null ? undefined : value), schema.optional());

export const noteRequest = z
  .strictObject({
    text: words(300).transform((text) => text.replace(/\s+/g, " ")),
    service: optional(words(255)),
    queue: optional(words(255)),
    vhost: optional(words(255)),
    cluster: optional(words(255)),
    url: optional(httpUrl).refine((url = "") => url.length <= 2000, "is longer than 2000 characters"),
    author: optional(words(200)),
  })
  .refine(({ vhost, queue }) => vhost === undefined || queue !== undefined, { path: ["vhost"], message: "needs a queue" });
