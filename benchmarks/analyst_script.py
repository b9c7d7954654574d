"""What an analyst would write for a Part B file: z-scores by specialty and code, then an isolation forest."""

import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest

PROVIDER, PEERS = "Rndrng_NPI", ["Rndrng_Prvdr_Type", "HCPCS_Cd"]

rows = pd.read_csv(sys.argv[1], usecols=[PROVIDER, *PEERS, "Tot_Benes", "Tot_Srvcs", "Avg_Mdcr_Pymt_Amt"])
rows["paid"] = rows.Tot_Srvcs * rows.Avg_Mdcr_Pymt_Amt
rows["use"] = np.log(rows.Tot_Srvcs / rows.Tot_Benes)
peers = rows.groupby(PEERS).use
rows["z"] = (rows.use - peers.transform("mean")) / peers.transform("std")
providers = rows.groupby(PROVIDER).agg(z=("z", "max"), paid=("paid", "sum"), codes=("z", "size")).fillna(0)
providers["score"] = -IsolationForest(random_state=0).fit(providers).score_samples(providers)
providers.sort_values("score", ascending=False).to_csv("scores.csv")
