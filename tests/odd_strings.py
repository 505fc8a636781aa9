"""A seeded set of odd strings in many scripts and normal forms, and a short mark of their ids."""

import random
import unicodedata
import zlib

WORDS = [
    *("rain", "Bridge", "didn't", "U.S.", "1,200.5", "9,", "3rd", "e-mail", "``so''", "(a)", "..."),
    *("Schön", "Straße", "İstanbul", "Tiếng Việt", "người được", "naïve", "Ångström", "ǅ", "ſ"),
    *("한국어 문장", "ﾃﾞｰﾀ ﾊﾟﾝ", "がぎぐ", "中文句子。", "Ｆｕｌｌ１２", "й ёж", "ΟΔΟΣ ά", "שָׁלוֹם"),
    *("مَرْحَبًا", "ﻻ", "हिन्दी क़", "தமிழ்", "น้ำใจ", "ﬁn", "½", "x²", "™", "㎏", "“q”", "–", "…", "´"),
    *("🙂", "🫨", "👩\u200d🔧", "🇩🇪", "❤\ufe0f", "\ufffd", "\ue000", "𝐁𝐨𝐥𝐝", "a\u0323\u0302"),
]
GAPS = [*" " * 12, "", "  ", *"\t\n\r\xa0\xad\u200b\u200c\u200d\u200e\u2028\u3000\ufeff"]


def odd_strings(count=400):
    rng, found = random.Random(0), []
    for _ in range(count):
        text = "".join(rng.choice(GAPS) + rng.choice(WORDS) for _ in range(rng.randint(1, 3)))
        form = rng.choice([None, None, "NFC", "NFD", "NFD", "NFKC", "NFKD"])
        found.append(unicodedata.normalize(form, text) if form else text)
    return found


def mark(ids):
    return f"{zlib.crc32(str(list(ids)).encode()) % 16**4:04x}"
