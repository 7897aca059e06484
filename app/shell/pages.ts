import {
  Activity,
  BellOff,
  Boxes,
  Calculator,
  CalendarDays,
  ClipboardCheck,
  HeartPulse,
  Layers,
  Server,
  ShieldCheck,
  Siren,
  Waypoints,
} from "lucide-react";

/** `within` is how the addresses that belong to a page begin. */
export const PAGES = [
  { href: "/", within: null, label: "Overview", Icon: Activity },
  { href: "/incidents", within: "/incidents", label: "Incidents", Icon: Siren },
  { href: "/queues", within: "/queue", label: "Queues", Icon: Layers },
  { href: "/services", within: "/service", label: "Services", Icon: Boxes },
  { href: "/map", within: "/map", label: "Map", Icon: Waypoints },
  { href: "/cluster", within: "/cluster", label: "Cluster", Icon: Server },
  { href: "/silences", within: "/silences", label: "Silences", Icon: BellOff },
  { href: "/capacity", within: "/capacity", label: "Capacity", Icon: Calculator },
  { href: "/audit", within: "/audit", label: "Audit", Icon: ClipboardCheck },
  { href: "/coverage", within: "/coverage", label: "Coverage", Icon: ShieldCheck },
  { href: "/reports", within: "/reports", label: "Weekly report", Icon: CalendarDays },
  { href: "/status", within: "/status", label: "Status", Icon: HeartPulse },
] as const;
