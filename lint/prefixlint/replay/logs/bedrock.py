"""A record of Amazon Bedrock's model invocation log."""

from prefixlint.replay.logged import Logged
from prefixlint.replay.logs.replies import usage_in
from prefixlint.replay.logs.times import moment
from prefixlint.replay.shapes import Json, dig, first, label, record, string, unpacked
from prefixlint.replay.skips import Skip
from prefixlint.replay.usage import Usage, read_usage


def matches(row: Json) -> bool:
    return row.get("schemaType") == "ModelInvocationLog" or dig(row, "input", "inputBodyJson") is not None


def read(row: Json) -> Logged:
    sent, model = record(row.get("input"), "input"), string(row.get("modelId"), "modelId")
    if row.get("errorCode"):
        raise Skip("failed", "the call has an error code")
    if "embed" in model:
        raise Skip("embeddings", "a request for embeddings")
    body = record(unpacked(sent.get("inputBodyJson")), "input.inputBodyJson")
    if not body:
        raise Skip("no-content", "the body is not in the record; Bedrock delivers large ones to S3")
    is_converse = str(row.get("operation")).startswith("Converse")
    labels = record(row.get("requestMetadata"), "requestMetadata")
    return Logged(
        {**body, "modelId" if is_converse else "model": model},
        "converse" if is_converse else None,
        time=moment(row.get("timestamp")),
        usage=usage_in(dig(row, "output", "outputBodyJson")) or _counted(sent),
        conversation=label(first(labels, "conversation", "conversation_id", "session_id"), "requestMetadata"),
        keeps_order=False,
        identity=label(row.get("requestId"), "requestId"),
    )


def _counted(sent: Json) -> Usage | None:
    return read_usage({**sent, "inputTokens": sent["inputTokenCount"]}) if "inputTokenCount" in sent else None
