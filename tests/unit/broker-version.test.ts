import { expect, test } from "vitest";
import { cancelsOnTimeout } from "@/lib/signals/broker-version";

test.each(["4.3.0", "4.3.0-rc.1", "4.10.2", "5.0.0", "10.1.0"])("%s behaves as 4.3 does", (version) => {
  expect(cancelsOnTimeout(version)).toBe(true);
});

test.each(["3.10.8", "3.13.7", "4.0.9", "4.2.15", "0.0.0", "unknown", "", null])("%s behaves as the older ones do", (version) => {
  expect(cancelsOnTimeout(version)).toBe(false);
});
