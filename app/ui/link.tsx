"use client";
import NextLink from "next/link";
import type { ComponentProps } from "react";
import { useTeam, withTeam } from "@/app/shell/team";

/** It keeps the chosen team. Next.js would fetch every page that a list links to, though none of them holds any data. */
export function Link({ href, ...props }: ComponentProps<typeof NextLink> & { href: string }) {
  return <NextLink prefetch={false} href={withTeam(href, useTeam())} {...props} />;
}
