import type { Capabilities } from "@/lib/config/policy";

/** Whether it is a program that follows single alerts, as a webhook or Alertmanager does. */
export const followsAlerts = ({ people, pages }: Capabilities): boolean => !people && !pages;
