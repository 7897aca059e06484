import type { Service } from "@/lib/store/views/services";

export type ServiceItem = Omit<Service, "instances" | "queues" | "badness"> & { queueCount: number };

export interface ServiceList {
  total: number;
  items: ServiceItem[];
}

export const serviceItem = ({ instances, queues, badness, ...service }: Service): ServiceItem => ({
  ...service,
  queueCount: queues.length,
});
