# ./run spark-test        Run the Spark sample on a local Spark, and compare its rows with warplog's own
install_packages build test
build release
install_tool pyspark openjdk=17
PATH=$PWD/build/bin:$PATH
sample=$PWD/samples/spark/run_report.py
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder" || exit

for steps in 10 20 30 40; do
    warplog record -o "$steps.db" -- warplog-sample-arena --steps "$steps" >/dev/null
done
SPARK_LOCAL_IP=127.0.0.1 spark-submit --master 'local[2]' --conf spark.ui.enabled=false \
    --conf spark.log.level=ERROR "$sample" --output rows --report 'stages --skip-runs 2' ./*.db
warplog report stages --skip-runs 2 --format json ./*.db >expected.json
python - <<'PYTHON'
import glob, json
gathered = [json.loads(line) for part in sorted(glob.glob("rows/part-*")) for line in open(part)]
expected = [{**row, "warnings": []} for row in json.load(open("expected.json"))["rows"]]
assert expected and gathered == expected, (gathered, expected)
print(f"Spark gathered the same {len(gathered)} rows as warplog itself")
PYTHON
