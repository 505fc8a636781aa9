"""preset="light" beside each language's default model, on rows that its choice has not seen."""

import bertscore
from bertscore.metric.variants.light import floors
from training import rated

parser = rated.parser(__doc__)
parser.add_argument("--rows", type=int, default=200, help="of WMT24, for each language")
arguments = parser.parse_args()

print("Set | Pairs | Default model | Light")
for name, rows in rated.reported_languages(arguments.data, arguments.rows).items():
    if (lang := rows[0]["lang"]) in floors():
        cells = []
        for preset in (None, "light"):
            f1 = rated.saved_f1(
                arguments.saved, bertscore.BERTScorer(lang=lang, preset=preset), rows
            )
            cells.append(
                f"{rated.pearson(rated.column(rows, 'human'), f1, rated.weights(rows)):.3f}"
            )
        print(name, len(rows), *cells, sep=" | ", flush=True)
