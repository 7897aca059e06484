import { UNKNOWN } from "@/app/ui/figures";
import type { ClusterParts } from "@/lib/store/views/clusters";
import { amount, count, duration } from "@/lib/text/quantities";
import { Fact } from "./facts";

const SOURCES = { management: "Management API", prometheus: "Prometheus plugin" };

const every = (seconds: number): string => `every ${duration(Math.max(1, Math.round(seconds)))}`;

/** Who polls a cluster, and what that has asked of the broker in the last few minutes. */
export function Polling({ polling }: { polling: ClusterParts["polling"] }) {
  const { source, roundSeconds, sweepSeconds, requestsPerMinute, requestSecondsPerMinute, worker } = polling;
  const paces = [roundSeconds && `Busy ones ${every(roundSeconds)}`, sweepSeconds && `all listed ${every(sweepSeconds)}`];
  return (
    <>
      <Fact label="Counts come from">{source ? SOURCES[source] : UNKNOWN}</Fact>
      <Fact label="Queues are read">{roundSeconds ? paces.filter(Boolean).join(", ") : UNKNOWN}</Fact>
      <Fact label="Requests a minute">
        {requestsPerMinute ? `${count(requestsPerMinute)}, answered in ${amount(requestSecondsPerMinute)} s altogether` : UNKNOWN}
      </Fact>
      <Fact label="Worker">
        {worker.host}, process {worker.pid}
      </Fact>
    </>
  );
}
