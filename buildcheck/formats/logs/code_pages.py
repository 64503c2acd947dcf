"""Read text in a code page that nobody states, and undo the commonest mojibake."""

from __future__ import annotations

import codecs
import re
from contextlib import suppress

# Words that MSVC's and Windows' own messages use, by the code pages that they are printed in.
_TELLTALES = (
    (("gbk",), "无法 找不到 文件 指定 错误 命令 失败 不是 警告 语法 声明"),
    (("big5",), "無法 找不到 檔案 指定 錯誤 命令 失敗 不是"),
    (("cp932",), "ファイル ません エラー 指定 失敗 シンボル コマンド です 関数 未解決"),
    (("cp949",), "습니다 파일 지정 오류 기호 아닙니다"),
    (("cp1251", "cp866"), "файл удается найден указан ошибка символ является сбой команд"),
    (("cp1252", "cp850"), "geöffnet öffne ültig für spécifi résolu échou être módulo símbolo ción não possível è"),
    (("cp1250", "cp852"), "można określ błąd otworzyć otevřít"),
    (("cp1254", "cp857"), "bulunamadı açıl başarısız değil"),
)
# UTF-8 that was shown in another code page and saved again.
_MISREAD_UTF8 = (("鈥", "gbk"), ("â€", "cp1252"), ("Ã", "cp1252"), ("ÔÇ", "cp850"), ("ΓÇ", "cp437"), ("вЂ", "cp1251"))
# Plain text that was appended to a UTF-16 file decodes to a run of these.
_MISREAD_AS_UTF16 = re.compile("[\u0900-\u7e7e\ufffd]{16,}")
_PLAIN_TEXT = re.compile(r"[\t\r\n -~]*")


def decode_log(data: bytes) -> str:
    """A log can mix encodings, since each tool in it chose its own, so each line is judged alone."""
    if data.isascii():
        return data.decode()
    code_page = _likeliest_code_page(data)
    return "\n".join(line.decode() if line.isascii() else _decode_line(line, code_page) for line in data.split(b"\n"))


def _likeliest_code_page(data: bytes) -> str:
    scores = {"cp1252": 0}
    with suppress(UnicodeDecodeError):
        data.decode()
        return "cp1252"
    for code_pages, words in _TELLTALES:
        for code_page in code_pages:
            encoded = (word.encode(code_page) for word in words.split())
            scores[code_page] = sum(len(word) - 1 for word in encoded if word in data)
    return max(scores, key=scores.__getitem__)


def _decode_line(line: bytes, code_page: str) -> str:
    line = line.removeprefix(codecs.BOM_UTF16_LE).removeprefix(codecs.BOM_UTF8)
    try:
        text = line.decode()
    except UnicodeDecodeError:
        return line.decode(code_page, "replace")
    for mark, shown_as in _MISREAD_UTF8:
        if mark in text:
            repaired = "\ufffd".join(
                piece.encode(shown_as, "replace").decode("utf-8", "replace") for piece in text.split("\ufffd")
            )
            is_better = _losses(repaired) <= _losses(text) + 2 * text.count(mark) and "\ufffd" * 2 not in repaired
            return repaired if is_better else text
    return _MISREAD_AS_UTF16.sub(_as_plain_text, text)


def _losses(text: str) -> int:
    return text.count("?") + text.count("\ufffd")


def _as_plain_text(run: re.Match[str]) -> str:
    text = run[0].replace("\ufffd", "").encode("utf-16-le").decode("latin-1")
    return text.replace("\n", "\r") if " " in text and _PLAIN_TEXT.fullmatch(text) else run[0]
