(ns ubtui.libraries
  "Undoes what the project does to the vars, atoms and multimethods of libraries, which stay loaded."
  (:import (clojure.lang Atom MultiFn Var)))

(def excluded
  "The namespaces that are no library's."
  (atom #{}))

(def ^:private pristine (atom {}))

(defn- state-of [holder]
  (condp instance? holder
    Var (.getRawRoot ^Var holder)
    Atom @holder
    MultiFn [(methods holder) (prefers holder)]))

(defn- unchanged? [holder state]
  ((if (instance? MultiFn holder) = identical?) state (state-of holder)))

(defn- put-back [holder state]
  (condp instance? holder
    Var (alter-var-root holder (constantly state))
    Atom (reset! holder state)
    MultiFn (let [[table preferences] state]
              (remove-all-methods holder)
              (run! #(.addMethod ^MultiFn holder (key %) (val %)) table)
              (doseq [[winner losers] preferences]
                (run! #(prefer-method holder winner %) losers)))))

(defn snapshot []
  (let [vars (mapcat (comp vals ns-interns) (remove @excluded (all-ns)))
        held (filter #(or (instance? Atom %) (instance? MultiFn %)) (map state-of vars))]
    (into {} (map (juxt identity state-of)) (concat vars held))))

(defn accept-since
  "What has changed since this snapshot was not the project's doing."
  [before]
  (let [same? (fn [[holder]] (and (contains? before holder) (unchanged? holder (before holder))))]
    (swap! pristine into (remove same? (snapshot)))))

(defn restore []
  (reduce-kv (fn [_ holder state] (when-not (unchanged? holder state) (put-back holder state))) nil @pristine))
