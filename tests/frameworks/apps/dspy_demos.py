import os

import dspy

TOPICS = ["tea", "tea", "rope", "rope"]
EXAMPLES = [
    dspy.Example(question=f"{topic} {n}", answer="Noted.").with_inputs("question") for n, topic in enumerate(TOPICS)
]
EMBEDDER = dspy.Embedder(lambda texts: [[float("tea" in text), float("rope" in text)] for text in texts], caching=False)


class Plain(dspy.ChatAdapter):
    def parse(self, signature, completion):
        return {"answer": completion}


dspy.configure(
    lm=dspy.LM("openai/gpt-4.1", api_base=os.environ["OPENAI_BASE_URL"], cache=False, model_type="chat"),
    adapter=Plain(),
)
optimizer = dspy.KNNFewShot(2, EXAMPLES, EMBEDDER)
if isinstance(optimizer, dspy.KNNFewShot):
    optimizer.few_shot_bootstrap_args["max_bootstrapped_demos"] = 0  # so that only the questions are sent
    program = optimizer.compile(dspy.Predict("question -> answer"))
else:
    program = optimizer.compile(dspy.Predict("question -> answer"), trainset=EXAMPLES)
for question in ("tea?", "rope?"):
    program(question=question)
