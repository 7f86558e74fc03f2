import { useCan } from "@/api/auth";
import { MyDevices, ThisDevice } from "./Devices";
import { Webhooks } from "./Webhooks";

export function NotificationsSection() {
  const admin = useCan("admin");
  return (
    <>
      <ThisDevice />
      <MyDevices />
      {admin && <Webhooks />}
    </>
  );
}
