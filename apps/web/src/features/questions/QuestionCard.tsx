import type { Question } from "@/api/types";
import { onDemand } from "@/lib/demand";
import { Button } from "@/ui/Button";
import { Notice } from "@/ui/Notice";

const card = onDemand(() => import("./Card"));

/** A question, open or settled. In a compact one, a long form starts folded. */
export function QuestionCard(props: { question: Question; compact?: boolean }) {
  const { module, failed } = card.useModule();
  if (module) return <module.Card {...props} />;
  return (
    <Notice failed={failed}>
      <p className="wrap-anywhere line-clamp-3">{props.question.message}</p>
      {failed && <Button onClick={() => location.reload()}>Reload to see this question</Button>}
    </Notice>
  );
}
