import { Link, Navigate, useParams } from "@tanstack/react-router";
import { ChevronLeft, ChevronRight } from "lucide-react";
import { type ComponentType, lazy, Suspense } from "react";
import { Recover } from "@/app/Recover";
import { usePhone } from "@/lib/media";
import { iconButtonClass } from "@/ui/Button";
import { Loading } from "@/ui/Notice";
import { PageHeader } from "@/ui/Page";
import { type SettingsSection, useSections } from "./sections";

const contents: Record<SettingsSection["id"], ComponentType> = {
  general: lazy(async () => ({ default: (await import("./GeneralSection")).GeneralSection })),
  nodes: lazy(async () => ({ default: (await import("../nodes/NodesSection")).NodesSection })),
  workspaces: lazy(async () => ({ default: (await import("../workspaces/WorkspacesSection")).WorkspacesSection })),
  rules: lazy(async () => ({ default: (await import("../rules/RulesSection")).RulesSection })),
  notifications: lazy(async () => ({ default: (await import("../alerts/NotificationsSection")).NotificationsSection })),
  account: lazy(async () => ({ default: (await import("../security/AccountSection")).AccountSection })),
  security: lazy(async () => ({ default: (await import("../security/SecuritySection")).SecuritySection })),
};

const to = "/settings/{-$section}";

export function SettingsScreen() {
  const phone = usePhone();
  const sections = useSections();
  const wanted = useParams({ from: to, select: (params) => params.section });
  const section = sections.find(({ id }) => id === wanted);
  const choice = sections.length > 1;

  if (!section) {
    if (phone && choice) return wanted ? <Navigate to={to} params={{ section: undefined }} replace /> : <PhoneList sections={sections} />;
    return sections[0] && <Navigate to={to} params={{ section: sections[0].id }} replace />;
  }
  const Content = contents[section.id];
  const back = (
    <Link
      to={to}
      params={{ section: undefined }}
      activeOptions={{ exact: true }}
      aria-label="Back to Settings"
      className={iconButtonClass()}
    >
      <ChevronLeft className="size-5" />
    </Link>
  );
  return (
    <div className="flex min-h-0 flex-1">
      {!phone && choice && <SideList sections={sections} />}
      <div key={section.id} className="flex min-w-0 flex-1 flex-col">
        <PageHeader title={section.title} lead={phone && choice && back} />
        {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a section with nothing to press must still scroll by keyboard */}
        <div tabIndex={0} className="relative min-h-0 flex-1 overflow-y-auto -outline-offset-2">
          <div className="mx-auto max-w-3xl space-y-8 px-4 pt-5 pb-12 md:px-6 md:pt-8">
            <Recover>
              <Suspense fallback={<Loading />}>
                <Content />
              </Suspense>
            </Recover>
          </div>
        </div>
      </div>
    </div>
  );
}

function SideList({ sections }: { sections: SettingsSection[] }) {
  return (
    <nav aria-label="Settings sections" className="w-40 shrink-0 space-y-px border-r px-2 lg:w-52">
      <p className="mb-2 flex h-12 items-center px-2 font-medium text-ink-faint">Settings</p>
      {sections.map(({ id, title, icon: Icon }) => (
        <Link
          key={id}
          to={to}
          params={{ section: id }}
          className="flex h-8 touch:h-11 items-center gap-2.5 rounded-md px-2 font-medium text-ink-soft hover:bg-hover aria-[current=page]:bg-hover aria-[current=page]:text-ink"
        >
          <Icon />
          {title}
        </Link>
      ))}
    </nav>
  );
}

function PhoneList({ sections }: { sections: SettingsSection[] }) {
  return (
    <>
      <PageHeader title="Settings" />
      <nav aria-label="Settings sections" className="min-h-0 flex-1 overflow-y-auto">
        {sections.map(({ id, title, hint, icon: Icon }) => (
          <Link
            key={id}
            to={to}
            params={{ section: id }}
            className="flex items-center gap-3.5 border-b px-4 py-3 -outline-offset-2 active:bg-hover"
          >
            <span className="grid size-9 shrink-0 place-items-center rounded-lg bg-sunken text-ink-soft">
              <Icon />
            </span>
            <span className="min-w-0 flex-1">
              <span className="block font-medium">{title}</span>
              <span className="block text-ink-faint text-sm">{hint}</span>
            </span>
            <ChevronRight className="text-ink-faint" />
          </Link>
        ))}
      </nav>
    </>
  );
}
