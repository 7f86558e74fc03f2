import { useQuery } from "@tanstack/react-query";
import { BellOff } from "lucide-react";
import { useCan } from "@/api/auth";
import { hasCode } from "@/api/client";
import { Empty } from "@/ui/Notice";
import { MyDevices, ThisDevice } from "./Devices";
import { devices } from "./targets";
import { Webhooks } from "./Webhooks";

export function NotificationsSection() {
  const admin = useCan("admin");
  const { error } = useQuery(devices);
  // A program that embeds the Host may leave the layer out, and its routes with it.
  if (hasCode(error, "not_found")) {
    return <Empty icon={BellOff} title="No push or webhooks" text="The program that runs this Host was built without them." />;
  }
  return (
    <>
      <ThisDevice />
      <MyDevices />
      {admin && <Webhooks />}
    </>
  );
}
