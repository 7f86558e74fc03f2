import { useMutation, useQuery } from "@tanstack/react-query";
import { BellRing, X } from "lucide-react";
import { useAuth } from "@/api/auth";
import { api, byId, signInHooks } from "@/api/client";
import type { Schema } from "@/api/types";
import { Row, Rows } from "@/features/security/Row";
import { formatDateTime } from "@/lib/format";
import { useStore } from "@/lib/store";
import { Badge } from "@/ui/Badge";
import { Button, IconButton } from "@/ui/Button";
import { confirmThen } from "@/ui/Dialogs";
import { Switch } from "@/ui/Field";
import { Notice, Problem } from "@/ui/Notice";
import { Section } from "@/ui/Page";
import { useClock } from "@/ui/Time";
import { Unread } from "@/ui/Unread";
import { EventChoices } from "./EventChoices";
import { Health, TestButton } from "./Health";
import { permission } from "./notifications";
import { choosePushEvents, turnOffPush, turnOnPush, whyNoPush } from "./push";
import { change, devices } from "./targets";

type Device = Schema<"PushDevice">;

export function ThisDevice() {
  const query = useQuery(devices);
  const device = query.data?.find(({ current }) => current);
  const why = whyNoPush(useStore(permission));
  const turn = useMutation({ mutationFn: () => (device ? turnOffPush(device.id) : turnOnPush()), meta: { inline: true } });
  const choose = useMutation({ mutationFn: choosePushEvents });
  if (!query.data) {
    return (
      <Section title="This device">
        <Unread what="Its settings" queries={[query]} />
      </Section>
    );
  }
  return (
    <Section title="This device">
      <div className="space-y-2.5">
        <Switch
          label="Push notifications"
          hint="They come even while Fleet is closed. Tap one to open what it is about."
          checked={Boolean(device) && !why}
          disabled={Boolean(why) || turn.isPending}
          onChange={() => turn.mutate()}
        />
        {why && <Notice>{why}</Notice>}
        <Problem error={turn.error} />
      </div>
      {device && !why && (
        <div className="space-y-2.5">
          <EventChoices
            legend="Tell me when"
            forDevice
            chosen={choose.isPending ? choose.variables : device.events}
            onChange={choose.mutate}
          />
          <SignInEnd at={device.expiresAt} />
        </div>
      )}
    </Section>
  );
}

/** Being here has just put off the end for idleness, so an end that is near can only be put off by signing in again. */
function SignInEnd({ at }: { at: string }) {
  const near = useClock((now) => Date.parse(at) - now < 6 * 86_400_000);
  return near ? (
    <Notice>
      <p>Push stops with this sign-in, on {formatDateTime(at)}.</p>
      <Button className="mt-2" onClick={() => signInHooks.confirmIdentity()}>
        Sign in again
      </Button>
    </Notice>
  ) : (
    <p className="text-ink-faint text-xs">
      Push stops with this sign-in, on {formatDateTime(at)} if it is not used again. You are warned a day ahead.
    </p>
  );
}

export function MyDevices() {
  const personId = useAuth()?.principal?.id;
  const query = useQuery({ ...devices, select: (all) => all.filter(({ ownerId }) => ownerId === personId) });
  return (
    <Section title="My devices" hint="The browsers that get your push notifications.">
      <Rows query={query} empty="None yet. Open this page on your phone, and turn on push there.">
        {(device) => <DeviceRow device={device} />}
      </Rows>
    </Section>
  );
}

function DeviceRow({ device }: { device: Device }) {
  const params = byId(device.id);
  const remove = () =>
    confirmThen({
      title: "Stop push to this device?",
      text: `“${device.name}” gets no more push notifications. It stays signed in.`,
      action: "Stop push",
      run: () => (device.current ? turnOffPush(device.id) : change(api.DELETE("/api/push/devices/{id}", { params }))),
    });
  return (
    <Row
      icon={BellRing}
      title={device.name}
      badges={device.current && <Badge color="accent">This device</Badge>}
      detail={<Health of={device} />}
    >
      <TestButton
        send={() => change(api.POST("/api/push/devices/{id}/test", { params, body: {} }))}
        success="Its push service took the test. It should show in a moment."
      />
      <IconButton label="Stop push" icon={X} onClick={remove} />
    </Row>
  );
}
