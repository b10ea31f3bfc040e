service: mlflow
